"""Where models are kept: banks, folders, UBM files and the bundled UBM."""
