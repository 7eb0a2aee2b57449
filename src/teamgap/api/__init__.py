"""The functions and classes that `teamgap` exports. The command line is a thin layer over them."""
