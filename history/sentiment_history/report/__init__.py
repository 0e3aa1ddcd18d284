"""`sentiment report`: findings from past conversations, and the page that shows them."""
