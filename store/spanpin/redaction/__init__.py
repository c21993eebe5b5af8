"""Find personal data and replace it. `Redactor` joins the three subpackages."""
