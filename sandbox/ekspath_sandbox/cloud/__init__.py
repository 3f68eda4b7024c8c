"""The one process that answers every AWS call: moto, patched and made strict, beside the sandbox's own EKS."""
