AWSTemplateFormatVersion: 2010-09-09
Transform: AWS::LanguageExtensions
Description: Today's CloudFormation syntax. Plans an address range for each tier, and exports the first.

Parameters:
  Block: {Type: String, Default: 10.0.0.0/16}

Mappings:
  Tiers:
    Web: {Index: 0}
    Data: {Index: 1}

Resources:
  Fn::ForEach::Tiers:
    - Tier
    - [Web, Data]
    - ${Tier}Range:
        Type: OS::Heat::Value
        Properties:
          value: !Select [!FindInMap [Tiers, !Ref Tier, Index], !Cidr [!Ref Block, 2, 8]]

Outputs:
  Web:
    Value: !GetAtt WebRange.value
    Export: {Name: !Sub "${AWS::StackName}-web"}
  Summary:
    Value: !Sub "web ${WebRange.value}, data ${DataRange.value}"
