# The fixture holds a project, whose cases the pytest plugin would otherwise run.
collect_ignore = ["v1"]
