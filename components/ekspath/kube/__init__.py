"""What ekspath does through the Kubernetes API itself, rather than through Pulumi's provider."""
