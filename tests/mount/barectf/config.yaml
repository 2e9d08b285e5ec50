--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml, stdreal.yaml, stdmisc.yaml]
    native-byte-order: little-endian
    clock-types:
      rtc: {frequency: 32768, offset: {seconds: 1700000000}, $c-type: uint64_t}
    data-stream-types:
      board:
        $is-default: true
        $default-clock-type-name: rtc
        event-record-types:
          sample:
            payload-field-type:
              class: structure
              members:
                - flags: {field-type: {class: unsigned-integer, size: 3, alignment: 1}}
                - level: {field-type: {class: signed-integer, size: 13, alignment: 1}}
                - volts: double
                - mode:
                    field-type:
                      class: unsigned-enumeration
                      size: 8
                      mappings: {IDLE: [0], BUSY: [[1, 2]]}
          note:
            payload-field-type:
              class: structure
              members:
                - text: string
                - bytes: {field-type: {class: dynamic-array, element-field-type: uint8}}
