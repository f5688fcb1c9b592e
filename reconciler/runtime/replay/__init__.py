"""What other guardrails would have made of recorded activations. No model is called."""
