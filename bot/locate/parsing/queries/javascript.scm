(class_heritage [(identifier) @reference (member_expression property: (_) @reference)])
(field_definition property: (property_identifier) @name)
(field_definition
  property: (property_identifier) @function
  value: [(arrow_function) (function_expression !name)]) @definition
