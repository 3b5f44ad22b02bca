"""What every layer uses: types, parameter rules, graphs and grouped statistics."""
