"""Plans and explanations as text, Markdown, JSON and graphs."""
