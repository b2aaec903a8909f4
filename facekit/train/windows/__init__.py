"""Examples and counter-examples for the classifiers that look at one small grey window."""
