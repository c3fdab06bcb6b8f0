"""The public data sets, recognised by the layout that their publishers ship."""
