"""What a change would have done to the activations that really ran."""
