"""Sphinx's settings for the manual. `make docs` builds it."""

project = html_title = "cwtloc"
extensions = ["myst_parser"]
exclude_patterns = ["browser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False  # it would turn the -- of an option into a dash
highlight_language = "text"
html_static_path = html_css_files = ["wrap.css"]
