"""A small help desk. Both of its processes run in the directory that holds their data and logs."""
