(use_declaration
  argument: [
    [(identifier) (scoped_identifier)] @import
    (use_as_clause path: (_) @import)
    (scoped_use_list path: (_) @import)
    (use_wildcard (_) @import)
  ])
(mod_item name: (identifier) @import !body)

(struct_item name: (type_identifier) @type)
(enum_item name: (type_identifier) @type)
(union_item name: (type_identifier) @type)
(trait_item name: (type_identifier) @type)
(type_item name: (type_identifier) @type)

(function_item name: (identifier) @function) @definition
(function_signature_item name: (identifier) @function) @definition
(macro_definition name: (identifier) @function) @definition

(field_declaration name: (field_identifier) @name)
(enum_variant name: (identifier) @name)
(const_item name: (identifier) @name)
(static_item name: (identifier) @name)

(call_expression function: (identifier) @call)
(call_expression function: (field_expression field: (field_identifier) @call))
(call_expression function: (scoped_identifier name: (identifier) @call))
(generic_function
  function: [
    (identifier) @call
    (field_expression field: (field_identifier) @call)
    (scoped_identifier name: (identifier) @call)
  ])
(macro_invocation macro: (identifier) @call)
(type_identifier) @reference
(scoped_identifier path: (identifier) @maybe_type)

[(string_literal) (raw_string_literal)] @string
[(line_comment) (block_comment)] @comment
[(attribute_item) (inner_attribute_item)] @annotation

(impl_item type: (type_identifier) @owner)
