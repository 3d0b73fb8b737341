; What JavaScript and TypeScript share.
(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (import) arguments: (arguments . (string) @import))
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @import)
  (#eq? @_callee "require"))

(class_declaration name: (_) @type)
(class name: (_) @type)

(function_declaration name: (identifier) @function) @definition
(generator_function_declaration name: (identifier) @function) @definition
(method_definition name: [(property_identifier) (private_property_identifier)] @function) @definition
(function_expression name: (identifier) @function) @definition
(variable_declarator
  name: (identifier) @function
  value: [(arrow_function) (function_expression !name)]) @definition
(pair
  key: (property_identifier) @function
  value: [(arrow_function) (function_expression !name)]) @definition
(assignment_expression
  left: [(identifier) @function (member_expression property: (property_identifier) @function)]
  right: [(arrow_function) (function_expression !name)]) @definition

(program (lexical_declaration (variable_declarator name: (identifier) @name)))
(program (variable_declaration (variable_declarator name: (identifier) @name)))
(export_statement declaration: (_ (variable_declarator name: (identifier) @name)))
(assignment_expression left: (member_expression object: (this) property: (_) @name))

(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @reference (member_expression property: (_) @reference)])
(member_expression object: (identifier) @maybe_type)

[(string) (template_string)] @string
(comment) @comment
(decorator) @annotation
