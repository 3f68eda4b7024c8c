"""The one process that answers every AWS call, with moto and the sandbox's own EKS behind it."""
