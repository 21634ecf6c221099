"""A folder of grades: its record, its gradebook, and what goes back to the students."""
