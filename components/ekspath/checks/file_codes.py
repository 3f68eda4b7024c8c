"""The findings that reading a stack's files can give, besides those of `spec.reading`."""

from ekspath.findings import Severity

CODES = {
    "file-invalid": (Severity.ERROR, "Pulumi could not read the file."),
    "file-too-large": (Severity.ERROR, "The file is over 1 MB, nests too deeply, or grows too far through aliases."),
    "config-missing": (Severity.ERROR, "The stack has no `ekspath:cluster`."),
    "config-misplaced": (Severity.ERROR, "A setting is misspelt or wrongly indented, so ekspath never gets it."),
    "config-unused": (Severity.WARNING, "A setting looks as if it were meant for ekspath, which does not read it."),
    "region-invalid": (Severity.ERROR, "`aws:region` is not the name of a region."),
    "region-missing": (Severity.WARNING, "Without `aws:region`, the region depends on who runs Pulumi."),
    "values-unseen": (Severity.WARNING, "Only Pulumi can see some of the values, so `ekspath check` passed them over."),
    "output-missing": (Severity.ERROR, "Another stack has no output of the given name."),
    "autonaming-deletes-first": (Severity.ERROR, "`pulumi:autonaming` would make each replacement delete first."),
    "guard-rail-broken": (Severity.ERROR, "A function in `ekspath:checks` cannot be imported, or raised an error."),
}
