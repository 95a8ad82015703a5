"""Sends a published run to its readers, by mail and to a webhook.

A run stores each report's `Synopsis`. `owed` turns those into the messages that the `Journal` does not yet show as
sent, and `dispatch` takes them through a channel: `smtp` or `webhook`.
"""
