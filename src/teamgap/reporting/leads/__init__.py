"""What a page shows with each verdict: where the loss lies, a deciding request, and the fix at work."""
