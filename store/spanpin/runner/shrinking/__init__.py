"""Make a case smaller while its failure still reproduces."""
