(import_require_clause source: (string) @import)

(abstract_class_declaration name: (_) @type)
(interface_declaration name: (_) @type)
(type_alias_declaration name: (_) @type)
(enum_declaration name: (_) @type)

(function_signature name: (identifier) @function) @definition
(method_signature name: (property_identifier) @function) @definition
(abstract_method_signature name: (property_identifier) @function) @definition
(public_field_definition
  name: (property_identifier) @function
  value: [(arrow_function) (function_expression !name)]) @definition

(public_field_definition name: (property_identifier) @name)
(property_signature name: (property_identifier) @name)
(enum_body name: (property_identifier) @name)
(enum_assignment name: (property_identifier) @name)

(extends_clause value: [(identifier) @reference (member_expression property: (_) @reference)])
(type_identifier) @reference
