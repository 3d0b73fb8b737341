(class_specifier name: (type_identifier) @type body: (_))
(alias_declaration name: (type_identifier) @type)

; Members, in or outside their class, returning a value, or a pointer or reference.
(function_definition
  declarator: (function_declarator
    declarator: [
      [(field_identifier) (destructor_name) (operator_name)] @function
      (qualified_identifier
        name: [
          [(identifier) (destructor_name) (operator_name)] @function
          (qualified_identifier name: [(identifier) (destructor_name)] @function)
        ])
    ])) @definition
(function_definition
  declarator: (_
    (function_declarator
      declarator: [
        [(field_identifier) (operator_name)] @function
        (qualified_identifier
          name: [
            [(identifier) (operator_name)] @function
            (qualified_identifier name: (identifier) @function)
          ])
      ]))) @definition
(function_definition
  declarator: (reference_declarator
    (function_declarator declarator: (identifier) @function))) @definition

(field_declaration declarator: (function_declarator declarator: (field_identifier) @name))

(call_expression
  function: [
    (template_function name: (identifier) @call)
    (qualified_identifier name: [(identifier) @call (_ name: (identifier) @call)])
  ])
(namespace_identifier) @maybe_type

(raw_string_literal) @string
(attribute_declaration) @annotation
