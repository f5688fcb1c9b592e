"""The way to the model: prices, budgets, streaming and retries."""
