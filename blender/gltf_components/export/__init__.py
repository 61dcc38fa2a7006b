"""Writing components, ids and curves into what the stock glTF exporter produces."""
