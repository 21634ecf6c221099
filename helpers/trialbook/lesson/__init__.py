"""What a lesson's page needs: recorded results, widgets, style and progress bars."""
