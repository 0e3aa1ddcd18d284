"""What the commands show: terminal views, plots and the scratchpad."""
