"""Strings of the admin's theme and other libraries that have no Chinese, or a wrong one. Our catalogue supplies it."""

from django.utils.translation import gettext_noop as _

STRINGS = [
    _("After you've created a user, you’ll be able to edit more user options."),
    _("Add new item"),
    _("Apply Filters"),
    _("Cancel"),
    _("Changes"),
    _("Choose a date from the list below to revert to a previous version of this object"),
    _("Choose file to upload"),
    _("Click to cancel"),
    _("Click to download"),
    _("Dark"),
    _("Expand row"),
    _("Filters"),
    _("False"),
    _("Go back"),
    _("Light"),
    _("More actions"),
    _("No results found"),
    _("No results matching your query"),
    _("Null characters are not allowed."),
    _(
        "Raw passwords are not stored, so there is no way to see this user’s password, but you can change the password "
        'using <a href="{}" class="text-primary-600 dark:text-primary-500">this form</a>.'
    ),
    _("Recent searches"),
    _("Reset filters"),
    _("Return to site"),
    _("Run"),
    _("Search apps and models..."),
    _("Select action"),
    _("Select action to run"),
    _("Select all rows"),
    _("Select record"),
    _("Select value"),
    _("Submit"),
    _("This item will be deleted."),
    _("This page yielded into no results. Create a new item or reset your filters."),
    _("Toggle password visibility"),
    _("True"),
    _("Type to search"),
    _("Welcome back to"),
    _("You have been successfully logged out from the administration"),
]
