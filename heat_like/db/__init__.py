"""The store: tables, transactions, encryption and migrations, on SQLite, PostgreSQL and MariaDB."""
