"""The settings of Sphinx, which builds the site from the Markdown pages and the docstrings."""

import neuralgas

project, release = "neuralgas", neuralgas.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False
templates_path, exclude_patterns = ["api/templates"], ["templates", "api/templates"]
myst_heading_anchors = 3
# Inherited docstrings of scikit-learn point into its own manual.
suppress_warnings = ["ref.ref"]
autodoc_typehints = "none"
napoleon_google_docstring = napoleon_use_rtype = napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
