(jsx_opening_element name: (identifier) @maybe_type)
(jsx_self_closing_element name: (identifier) @maybe_type)
