"""Stand-ins for Pulumi's resource plugins, whose binaries are in no package registry."""

import gc

# A plugin lives for seconds, and the engine waits while it loads. Collecting at the usual pace only slows that.
gc.set_threshold(200_000)
