"""Pure projections of events: no clock, file, network, model or unseeded randomness."""
