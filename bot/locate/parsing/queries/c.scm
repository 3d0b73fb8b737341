; C, and what C++ shares with it.
(preproc_include path: (_) @import)

(struct_specifier name: (type_identifier) @type body: (_))
(union_specifier name: (type_identifier) @type body: (_))
(enum_specifier name: (type_identifier) @type body: (_))
(type_definition declarator: [(type_identifier) @type (pointer_declarator (type_identifier) @type)])

; Each `*` of the return type wraps the declarator once more.
(function_definition
  declarator: [
    (function_declarator declarator: (identifier) @function)
    (pointer_declarator
      declarator: [
        (function_declarator declarator: (identifier) @function)
        (pointer_declarator declarator: (function_declarator declarator: (identifier) @function))
      ])
  ]) @definition
(preproc_function_def name: (identifier) @function) @definition

(preproc_def name: (identifier) @name)
(enumerator name: (identifier) @name)
(field_declaration
  declarator: [
    (field_identifier) @name
    (pointer_declarator declarator: (field_identifier) @name)
    (array_declarator declarator: (field_identifier) @name)
  ])
(translation_unit
  (declaration
    declarator: [
      (identifier) @name
      (pointer_declarator declarator: (identifier) @name)
      (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])
    ]))

(call_expression function: [(identifier) @call (field_expression field: (field_identifier) @call)])
(type_identifier) @reference

(string_literal) @string
(comment) @comment
