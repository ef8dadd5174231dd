"""Read-only views of an Explanation message, and its text and JSON forms."""
