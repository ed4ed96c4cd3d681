"""The stored formats, one module each: row Structs, tables and migrations.

Every Struct field spells out its stored name (or the Struct is `array_like`), so renaming an
attribute cannot change a file. Only a format's store converts its rows to domain objects.
"""
