"""From a platform's download and its roster to one attempt for each student."""
