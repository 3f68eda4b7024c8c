"""What EKS knows of its clusters and of the account around them. The API and the nodes both work on it."""
