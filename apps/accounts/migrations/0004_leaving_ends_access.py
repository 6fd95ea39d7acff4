from django.db import migrations

# A trigger, so that it holds however `is_active` is written, and a stale copy of the row cannot turn the version back.
END_ACCESS = """
CREATE FUNCTION accounts_end_access() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.access_version := OLD.access_version;
    IF NEW.is_active <> OLD.is_active THEN
        NEW.access_version := OLD.access_version + 1;
        DELETE FROM accounts_apitoken WHERE user_id = OLD.id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER leaving_ends_access BEFORE UPDATE ON accounts_user
FOR EACH ROW EXECUTE FUNCTION accounts_end_access();
"""


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_last_day_and_token_expiry")]
    operations = [migrations.RunSQL([END_ACCESS], ["DROP FUNCTION accounts_end_access CASCADE"])]
