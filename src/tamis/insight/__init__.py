"""Looking into a collection: its state, its reasons, its groups and how right its labels are."""
