"""What training uses, leaves out and refuses, decided alike for memory and for databases."""
