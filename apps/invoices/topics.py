"""What invoices tell the apps above them, through the outbox."""

# invoice_id: it has been read or corrected.
INVOICE_CHANGED = "invoice.changed"
