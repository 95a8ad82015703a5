"""Where work runs and where its rows wait: threads, processes, a cluster, memory and disk."""
