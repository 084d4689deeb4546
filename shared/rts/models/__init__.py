"""The trained models, as scoring uses them. rts.training makes them."""
