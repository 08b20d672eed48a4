"""The optional neural detector, which names what is followed."""
