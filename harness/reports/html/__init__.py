"""One self-contained page. It is a function of the runs that it is given: no clock, no file, no network."""
