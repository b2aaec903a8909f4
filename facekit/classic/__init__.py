"""The classic methods on their own: cascades, templates, SIFT and the appearance model."""
