"""From bytes to text, links, language and terms."""
