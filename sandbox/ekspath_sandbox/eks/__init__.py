"""The EKS API: our own, and strict where AWS is."""
