"""The AWS services other than EKS: moto, patched and made strict."""
